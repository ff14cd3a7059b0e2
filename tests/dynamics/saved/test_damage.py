import json

import pytest

import grnfit


def places(node):
    """Every key, and the first item of every list."""
    for key in list(node) if isinstance(node, dict) else range(min(len(node), 1)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def test_a_damaged_fit_is_named(cold_shock, tmp_path):
    network = grnfit.read_network(cold_shock["network"]).subnetwork(["RAP1", "HSF1", "REB1"])
    grnfit.fit(**cold_shock | {"network": network}, starts=1, workers=1).save(tmp_path, report=False)
    path = tmp_path / "fit.json"
    whole = path.read_text()
    for text in ("", whole[:500], "[]", "[" * 100_000, whole.replace('"sigmoid"', '"sigmoad"')):
        path.write_text(text)
        with pytest.raises(grnfit.InputError, match=r"fit\.json"):
            grnfit.load(tmp_path)

    document, failures = json.loads(whole), []
    for node, key in places(document["fit"]):
        right = node[key]
        for node[key] in (None, "x", []):
            path.write_text(json.dumps(document))
            try:
                result = grnfit.load(tmp_path)
                str(result), result.edges, result.genes
            except Exception as error:
                if not (isinstance(error, grnfit.InputError) and "fit.json" in str(error)):
                    failures.append(f"{key} = {node[key]!r}: {error!r:.60}")
        node[key] = right
    assert not failures, "\n".join(failures)
