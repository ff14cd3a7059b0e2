"""When a mutant lost its gene."""

from grnfit.variants import Variant


class Deletion(Variant, noun="deletion"):
    settled: bool  # it was grown without the gene; otherwise it is the wild type until time 0


class Settled(Deletion, name="settled"):
    settled = True


class Sudden(Deletion, name="sudden"):
    settled = False


SETTLED, SUDDEN = Deletion.all()
