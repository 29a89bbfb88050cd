set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB protos RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS perfrec/v1/*.proto)

# Generated code is exempt from our warnings.
add_library(perfrec_generated STATIC)
# Every file of messages has the same static names, so those are compiled one by one.
set_target_properties(perfrec_generated PROPERTIES UNITY_BUILD_MODE GROUP)
# It only copies fields, so optimising it further would just lengthen the build.
target_compile_options(perfrec_generated PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-Og>)
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "[.]proto$" "" stem ${generated}/${proto})
  add_custom_command(
    OUTPUT ${stem}.pb.h ${stem}.pb.cc ${stem}.grpc.pb.h ${stem}.grpc.pb.cc
    COMMAND ${PROTOC} --proto_path=. --cpp_out=${generated} --grpc_out=${generated}
            --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} ${proto}
    DEPENDS ${protos}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  target_sources(perfrec_generated PRIVATE ${stem}.pb.cc ${stem}.grpc.pb.cc)
  set_source_files_properties(${stem}.grpc.pb.cc PROPERTIES UNITY_GROUP services)
endforeach()
# gRPC serves the health check itself. Reflection needs only its description.
set(health ${generated}/grpc/health/v1/health.pb)
add_custom_command(
  OUTPUT ${health}.h ${health}.cc
  COMMAND ${PROTOC} --proto_path=. --cpp_out=${generated} grpc/health/v1/health.proto
  DEPENDS grpc/health/v1/health.proto
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
target_sources(perfrec_generated PRIVATE ${health}.cc)
target_include_directories(perfrec_generated SYSTEM PUBLIC ${generated})
target_link_libraries(perfrec_generated PUBLIC
  $<IF:$<BOOL:$<TARGET_PROPERTY:STATIC_GRPC>>,static_grpc,PkgConfig::grpc>)

perfrec_layer(USES common/model)
target_link_libraries(perfrec_proto PUBLIC perfrec_generated)

install(FILES ${protos} DESTINATION ${CMAKE_INSTALL_DATADIR}/perfrec/proto/perfrec/v1)
