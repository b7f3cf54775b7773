#include "model/form.hpp"

namespace kiln {

Form form_of(const View& view, int run) {
  Form form{.type = view.type,
            .contiguous = Contiguous::neither,
            .whole_elements = view.buffer_alignment >= bytes_of(view.type),
            .conjugate = view.conjugate,
            .banded = is_banded(view),
            .diagonal = view.diagonal,
            .row_growth = view.row_growth,
            .col_growth = view.col_growth,
            .listed = view.offset_list >= 0};
  if (form.banded) form.outside = view.outside;
  const bool by_rows = view.row_stride == 1 && view.row_growth == 0;
  const bool by_cols = view.col_stride == 1 && view.col_growth == 0;
  if (by_cols && view.cols > 1 && (!by_rows || view.rows == 1)) {
    form.contiguous = Contiguous::cols;
  } else if (by_rows || (view.rows == 1 && view.row_growth == 0)) {
    form.contiguous = Contiguous::rows;
  }
  if (form.contiguous == Contiguous::neither || is_packed(view)) return form;

  const View lines = form.contiguous == Contiguous::rows ? view : view.transposed();
  const bool aligned = view.buffer_alignment % (run * bytes_of(view.type)) == 0 && view.offset % run == 0 &&
                       (lines.cols == 1 || lines.col_stride % run == 0) &&
                       ((view.count == 1 && !form.listed) || view.batch_stride % run == 0);
  if (aligned) form.aligned = static_cast<std::uint8_t>(run);
  return form;
}

}  // namespace kiln
