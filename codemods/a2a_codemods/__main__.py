from a2a_codemods.cli import main

if __name__ == "__main__":
    main(prog_name="a2a-codemod")
