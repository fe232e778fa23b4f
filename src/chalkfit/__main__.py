from chalkfit.cli import main

main()
