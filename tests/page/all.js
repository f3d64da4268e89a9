import "./comparison_tests.js";
import "./filter_tests.js";
import "./flame_tests.js";
import "./hard_input_tests.js";
import "./recorded_comparison_tests.js";
import "./script_tests.js";
import "./short_name_tests.js";
import "./table_tests.js";
