"""What a model's `data` lines make of some files."""

from chalkfit.api.data import DataOptions, read_for_fitting
from chalkfit.language import parse_model
from chalkfit.tables import FileContent


def file(content, name="run.csv"):
    return FileContent(name, content.encode() if isinstance(content, str) else content)


class Loaded:
    """The columns under the model's names. Unless `lines` have a likelihood, y is the response."""

    def __init__(self, lines, *contents, join=(), **options):
        likelihood = "" if "~" in lines else "\nm ~ Flat()\ny ~ Normal(m, 1)"
        self.model = parse_model(lines + likelihood)
        files = [file(one) if isinstance(one, str | bytes) else one for one in contents]
        maps = [file(one, "map.csv") if isinstance(one, str | bytes) else one for one in join]
        self.table, self.notes = read_for_fitting(self.model, files, DataOptions(join=maps, **options))
        self.account = " ".join(self.table.account)

    def column(self, name):
        return self.table.column(self.model.columns[name].header)

    def numbers(self, name="y"):
        """With None where a cell is missing."""
        return [None if value != value else value for value in self.column(name).numbers(name).tolist()]

    def labels(self, name):
        return self.column(name).labels().tolist()
