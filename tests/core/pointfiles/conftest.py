import pytest

from datumfit.core.pointfiles.options import ChoiceNeededError, ReadOptions
from datumfit.core.pointfiles.reading import read_points


@pytest.fixture
def read(tmp_path):
    """`read(text, "a.dat", form="cass")` saves the text, or bytes, and reads it."""

    def run(content, name="points.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_points(path, ReadOptions(**options))

    return run


@pytest.fixture
def asks(read):
    """The option that reading this text asks for."""

    def run(*arguments, **options):
        with pytest.raises(ChoiceNeededError) as caught:
            read(*arguments, **options)
        return caught.value.option

    return run
