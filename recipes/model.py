"""The model that TEXTATTACK_PAD_MODEL names, for `textattack attack --model-from-file`."""

from textattack_pad import stock

model = stock.model()
