"""Draw the README's picture from the cold-shock example: python docs/make_picture.py"""

from pathlib import Path

import grnfit
from grnfit.terminal.commands import example_files

result = grnfit.fit(**example_files("cold-shock"))
figure = result.plot_curves(["RAP1", "RPH1", "YAP1", "HSF1", "NRG1", "ROX1"])
figure.savefig(Path(__file__).with_name("cold-shock.png"), dpi=100)
