from .assertions import assert_surface_close as assert_surface_close
from .assertions import assert_trajectory_close as assert_trajectory_close
from .assertions import compare_files as compare_files
