from vsmcore.cli import main

main()
