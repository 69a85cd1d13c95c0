from libsadapt.cli import main

main()
