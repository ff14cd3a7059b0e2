"""Print the CPU seconds of one call of grnfit, in whichever version is installed.

Its argument is JSON: the function, its arguments, its options, and how often it is called. The last counts.
"""

import json
import logging
import sys
import time
from operator import attrgetter

import grnfit

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    name, arguments, options, calls = json.loads(sys.argv[1])
    function = grnfit.Result.simulate if name == "simulate" else attrgetter(name)(grnfit)
    for _ in range(calls):
        is_of_fit = name == "simulate" or name.startswith("analyze")
        given = [grnfit.load(arguments[0]), *arguments[1:]] if is_of_fit else arguments
        began = time.process_time()
        function(*given, **options)
    print(time.process_time() - began)
