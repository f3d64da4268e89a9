# Writes the definitions for assets.h to OUTPUT, from the files in WEB.
#
# The scripts are ES modules, joined here into one: each follows those it imports, less its import and
# export keywords. So imports may not be renamed, and top-level names must differ between files.
cmake_minimum_required(VERSION 3.22)

set(import_pattern "\nimport {[^}]*} from \"\\./([a-z_]+\\.js)\";")

# Adds a module to the caller's `script`, unless it is in the caller's `joined` already.
function(join_module name)
  if(name IN_LIST joined)
    return()
  endif()
  list(APPEND joined ${name})
  file(READ ${WEB}/${name} text)
  string(PREPEND text "\n")
  while(text MATCHES "${import_pattern}")
    string(REPLACE "${CMAKE_MATCH_0}" "" text "${text}")
    join_module(${CMAKE_MATCH_1})
  endwhile()
  string(REPLACE "\nexport " "\n" text "${text}")
  set(script "${script}${text}" PARENT_SCOPE)
  set(joined ${joined} PARENT_SCOPE)
endfunction()

function(define name text)
  string(APPEND source "const char* const ${name} = R\"asset(${text})asset\";\n")
  set(source "${source}" PARENT_SCOPE)
endfunction()

function(define_script name entry)
  join_module(${entry})
  define(${name} "${script}")
  set(source "${source}" PARENT_SCOPE)
endfunction()

file(READ ${WEB}/page.html html)
file(GLOB sheets ${WEB}/*.css)
list(PREPEND sheets ${WEB}/theme.css ${WEB}/layout.css)
list(REMOVE_DUPLICATES sheets)
foreach(sheet ${sheets})
  file(READ ${sheet} text)
  string(APPEND style "${text}")
endforeach()
define(kPageTemplate "${html}")
define(kPageStyle "${style}")
define_script(kProfileScript profile_main.js)
define_script(kComparisonScript comparison_main.js)
file(WRITE ${OUTPUT} "#include \"collector/views/page/assets.h\"\n\nnamespace prof::views {\n${source}}\n")
