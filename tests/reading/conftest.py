import pytest

from grnfit.errors import InputError


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file and returns its path."""

    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def faults():
    """Calls a reader that must refuse its input, and returns what it says."""

    def faults(reader, *args, **options):
        with pytest.raises(InputError) as refusal:
            reader(*args, **options)
        return str(refusal.value)

    return faults
