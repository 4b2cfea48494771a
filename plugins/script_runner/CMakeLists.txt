vega_add_builtin(script_runner checkpoint_folder.cpp gpu_lease.cpp program.cpp script_runner.cpp)

add_executable(script-guard guard_main.cpp)
set_target_properties(script-guard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${VEGA_PRIVATE_DIR})
add_dependencies(script_runner script-guard)
vega_install(script-guard lib/vega)

foreach(module __init__.py trainer/__init__.py trainer/trial_agent.py)
  configure_file(${PROJECT_SOURCE_DIR}/python/vega/${module} ${VEGA_PRIVATE_DIR}/python/vega/${module} COPYONLY)
endforeach()
install(DIRECTORY ${VEGA_PRIVATE_DIR}/python DESTINATION lib/vega PATTERN __pycache__ EXCLUDE)
