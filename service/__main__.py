from swarmsift.cli.app import main

main()
