import sys

from musclect.cli.main import main

sys.exit(main())
