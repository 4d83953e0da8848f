"""The options that the commands on systems' outputs share."""

from typing import Annotated

from manyvoices.commands.options import Option
from manyvoices.files.source import Data
from manyvoices.text.similarity import SimilarityName

Outputs = Annotated[Data, Option("input_id or input, system, output; a row for each sample")]
Similarity = Annotated[SimilarityName, Option("how two texts are compared")]
