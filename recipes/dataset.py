"""The data that TEXTATTACK_PAD_DATASET names, for `textattack attack --dataset-from-file`.

Its labels are put in the order of the model that TEXTATTACK_PAD_MODEL names.
"""

from textattack_pad import stock

dataset = stock.dataset(stock.model())
