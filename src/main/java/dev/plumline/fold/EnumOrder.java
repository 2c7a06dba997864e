package dev.plumline.fold;

import dev.plumline.decode.FeedMapping;
import dev.plumline.schema.Feed;
import dev.plumline.schema.Plan;
import dev.plumline.value.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Keeps a table's stored versions in step with the enums in its {@code order-by}. A version holds a
 * label's place, or its name if the job did not know it, so both go stale when labels are added.
 *
 * @param forms those of {@code order-by}, up to its last enum
 */
record EnumOrder(List<SortForm> forms) {
  static EnumOrder of(Plan plan, Feed feed) {
    if (feed.spec().orderBy().isEmpty()) {
      return new EnumOrder(List.of());
    }
    var columns = new FeedMapping(plan, feed).orderColumns();
    List<SortForm> forms =
        columns.stream().map(column -> column.map(SortForm::of).orElse(SortForm.UNTYPED)).toList();
    int count = forms.size();
    while (count > 0 && forms.get(count - 1).labels().isEmpty()) {
      count--;
    }
    return new EnumOrder(forms.subList(0, count));
  }

  /** For each form, the labels that versions are made under today. */
  List<List<String>> labels() {
    return forms.stream().map(SortForm::labels).toList();
  }

  /** Whether a label has moved in an enum that {@link #relabel} cannot reach. */
  boolean lostSince(List<List<String>> earlier) {
    return IntStream.range(reach(), Math.min(earlier.size(), forms.size()))
        .anyMatch(
            form -> {
              List<String> now = forms.get(form).labels();
              List<String> was = earlier.get(form);
              return !was.equals(now.subList(0, Math.min(was.size(), now.size())));
            });
  }

  /** The row with its versions as they are made today, and its layers in their order. */
  byte[] relabel(byte[] row, List<List<String>> earlier, Fold fold) {
    int reach = Math.min(reach(), earlier.size());
    if (reach == 0) {
      return row;
    }
    byte[] relabelled = new byte[0];
    Bytes version = new Bytes();
    for (Layers layers = new Layers().over(row, 0, row.length); layers.next(); ) {
      version.clear();
      int at = layers.versionFrom;
      for (int form = 0; form < reach; form++) {
        at = forms.get(form).copy(row, at, earlier.get(form), version);
      }
      version.append(row, at, layers.versionTo);
      Bytes out = new Bytes();
      byte[] cells = Arrays.copyOfRange(row, layers.cellsFrom, layers.cellsTo);
      fold.apply(relabelled, 0, version, layers.delete, cells, out);
      relabelled = out.toArray();
    }
    return relabelled;
  }

  private int reach() {
    return (int) forms.stream().takeWhile(SortForm::delimited).count();
  }
}
