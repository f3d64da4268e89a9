# Fails if a file below FOLDER includes a header of a folder that is not in ALLOWED, a list joined by "|".
# The linker alone would let inline functions and plain structs through.
file(GLOB_RECURSE files ${FOLDER}/*.h ${FOLDER}/*.cpp)
foreach(file ${files})
  file(STRINGS ${file} includes REGEX "^# *include *(\"|<collector/)")
  list(FILTER includes EXCLUDE REGEX "\"(collector/(${ALLOWED})|preload/shared)(/[a-z0-9_]+)+\\.h\"")
  if(includes)
    message(SEND_ERROR "${file} may include only the folders ${ALLOWED}, but has: ${includes}")
  endif()
endforeach()
