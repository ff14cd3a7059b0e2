from grnfit.cli import main

main()
