import sys

from whichk.cli import main

sys.exit(main())
