from webcrawl.cli.main import main

main()
