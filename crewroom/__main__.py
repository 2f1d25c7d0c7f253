from crewroom.cli.main import main

main()
