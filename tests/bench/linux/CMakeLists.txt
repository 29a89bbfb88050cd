perfrec_test_program(perfrec_populate SOURCES enlarge.cpp populate.cpp LIBRARIES perfrec_app)
