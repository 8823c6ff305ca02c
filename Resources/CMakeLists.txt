# The terminology lies beside MuscleCTLib in a checkout, a build and an installation alike.
file(GLOB terminologies CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} Terminology/*.json)
foreach(file ${terminologies})
  configure_file(${file} ${CMAKE_BINARY_DIR}/${Slicer_QTSCRIPTEDMODULES_LIB_DIR}/Resources/${file} COPYONLY)
endforeach()
install(FILES ${terminologies}
  DESTINATION ${Slicer_INSTALL_QTSCRIPTEDMODULES_LIB_DIR}/Resources/Terminology COMPONENT RuntimeLibraries)
