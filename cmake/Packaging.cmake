# What `cmake --install` and the packages hold. mi-parser installs itself.
install(TARGETS gpu-dap gpu-dap-demo)
install(FILES docs/gpu-dap.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC PATTERN "*.1" EXCLUDE)
install(DIRECTORY mi-parser/example/ DESTINATION "${CMAKE_INSTALL_DOCDIR}/mi-parser/example")
# The demo looks for these beside its own folder.
install(FILES fixtures/recordings/tour.rec DESTINATION share/gpu-dap/fixtures/recordings)
install(FILES fixtures/samples/reduce.cu DESTINATION share/gpu-dap/fixtures/samples)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME "gpu-dap-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The gpu-dap authors")
set(CPACK_PACKAGE_DESCRIPTION "It drives cuda-gdb or rocgdb, and serves any editor that speaks the
Debug Adapter Protocol.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gdb, nvidia-cuda-gdb")
if(NOT GPU_DAP_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
