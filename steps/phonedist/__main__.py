from phonedist.cli.main import main

main()
