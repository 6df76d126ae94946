from inure.cli import main

main()
