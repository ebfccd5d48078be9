from annotator.management.entrance import main

main()
