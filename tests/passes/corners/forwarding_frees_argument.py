import os
import tempfile


class Loader:
    def load(self, source, **options):
        source = source.name
        return os.path.exists(source)

    def scratch(self, **kwargs):
        return self.load(tempfile.NamedTemporaryFile(), **kwargs)


print(Loader().scratch())

# rewritten: entry
