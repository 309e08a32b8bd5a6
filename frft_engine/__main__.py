from frft_engine.cli import main

main()
