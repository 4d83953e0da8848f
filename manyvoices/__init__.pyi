# What `__init__.py` imports on first use, for editors and type checkers.
from manyvoices import score as score
from manyvoices.commands.aggregate import aggregate as aggregate
from manyvoices.commands.agree import agree as agree
from manyvoices.errors import InputError as InputError
from manyvoices.errors import InputWarning as InputWarning
from manyvoices.presentation.results import Results as Results
from manyvoices.presentation.tables import ResultTable as ResultTable
from manyvoices.results import Result as Result

__version__: str
