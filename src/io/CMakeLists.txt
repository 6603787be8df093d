rankfold_library(io
  SOURCES corpus_reader.cpp decode.cpp file_bytes.cpp folder_reader.cpp image_file.cpp
          jsonl_reader.cpp manifest.cpp matrix_reader.cpp matrix_writer.cpp model_file.cpp npy.cpp
          npz_reader.cpp npz_writer.cpp output_file.cpp
  PUBLIC rankfold_base
  PRIVATE ICU::uc LibArchive::LibArchive nlohmann_json::nlohmann_json simdjson::simdjson PNG::PNG
          ${TURBOJPEG_LIBRARY} ${EXIF_LIBRARY})
