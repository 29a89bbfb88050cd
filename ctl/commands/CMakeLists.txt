perfrec_layer(
  USES ctl/client ctl/output trace/export trace/merge trace/report trace/sql common/cli)
perfrec_program(perfctl "perfrec command-line client" perfrec_commands)
set_target_properties(perfctl PROPERTIES STATIC_GRPC "${PERFREC_STATIC_GRPC}")

set(scripts ${CMAKE_CURRENT_SOURCE_DIR}/completion/perfctl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts}.bash ${scripts}.ps1)
file(READ ${scripts}.bash bash)
file(READ ${scripts}.ps1 powershell)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/completion_scripts.cpp CONTENT [[
#include "ctl/commands/completion/scripts.h"
std::string_view perfrec::BashCompletionScript() { return R"script(@bash@)script"; }
std::string_view perfrec::PowerShellCompletionScript() { return R"script(@powershell@)script"; }
]] @ONLY)
target_sources(perfrec_commands PRIVATE ${PROJECT_BINARY_DIR}/generated/completion_scripts.cpp)
set_source_files_properties(${PROJECT_BINARY_DIR}/generated/completion_scripts.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
