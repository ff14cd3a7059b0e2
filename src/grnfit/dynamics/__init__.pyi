from . import analyze as analyze
