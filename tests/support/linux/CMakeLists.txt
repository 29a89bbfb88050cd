perfrec_test_program(perfrec_load
  SOURCES load/cpu.cpp load/disk.cpp load/main.cpp load/memory.cpp load/network.cpp
    load/responses.cpp load/waits.cpp
  LIBRARIES perfrec_cli)
