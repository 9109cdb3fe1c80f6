warpsight_dependency(protozero protozero/pbf_writer.hpp)
warpsight_module(export USES analysis layout model results PRIVATE ext::protozero ext::sqlite ext::zlib)
