# Prints the fields of harness.Interpreter.
require "json"
require "rbconfig"

puts JSON.generate(
  version: RUBY_VERSION.split(".").first(2).map(&:to_i),
  library: File.read("/proc/self/maps")[%r{/\S*/libruby\S*}],
  include_folders: RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir"),
  static_link_words: [],
  has_lock: true,
  has_jit: defined?(RubyVM::YJIT) ? true : false,
  home: RbConfig::CONFIG["prefix"],
  script_folders: $LOAD_PATH
)
