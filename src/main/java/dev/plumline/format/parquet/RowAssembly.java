package dev.plumline.format.parquet;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.JsonBuilder;
import dev.plumline.message.JsonValue;
import java.util.ArrayList;
import java.util.List;

/**
 * Puts a row together from its columns, as JSON. A list is an array; a struct and a map are
 * objects. The first column below a field tells whether it is null, empty or goes on.
 */
final class RowAssembly {
  /** Writes a field's next occurrence, and moves its columns past it. */
  private interface Step {
    void write() throws BadRecordException;
  }

  /** In the order of the file's columns. */
  final List<ColumnCursor> cursors = new ArrayList<>();

  private final Step row;

  RowAssembly(ParquetField root, JsonBuilder out) {
    row = field(root, out, 0);
  }

  void writeRow() throws BadRecordException {
    row.write();
  }

  private Step field(ParquetField field, JsonBuilder out, int depth) {
    int from = cursors.size();
    Step value =
        switch (field.kind()) {
          case LEAF -> leaf(field, out, depth);
          case STRUCT -> struct(field, out, depth);
          case LIST, MAP -> members(field, out, depth);
        };
    if (!field.optional()) {
      return value;
    }
    ColumnCursor[] below = since(from);
    int definition = field.definition();
    return () -> {
      if (below[0].definition() >= definition) {
        value.write();
      } else {
        out.nullValue();
        advance(below);
      }
    };
  }

  private Step leaf(ParquetField field, JsonBuilder out, int depth) {
    ColumnCursor cursor = new ColumnCursor(field.columns().get(0));
    cursors.add(cursor);
    LeafValues.Leaf leaf = new LeafValues(out, depth == 1).of(cursor.column.getPrimitiveType());
    return () -> cursor.write(leaf);
  }

  private Step struct(ParquetField struct, JsonBuilder out, int depth) {
    JsonBuilder.Name[] names = new JsonBuilder.Name[struct.children().size()];
    Step[] values = new Step[names.length];
    for (int i = 0; i < names.length; i++) {
      names[i] = JsonBuilder.Name.of(struct.children().get(i).name());
      values[i] = field(struct.children().get(i), out, depth + 1);
    }
    return () -> {
      out.openObject();
      for (int i = 0; i < names.length; i++) {
        out.name(names[i]);
        values[i].write();
      }
      out.close();
    };
  }

  private Step members(ParquetField field, JsonBuilder out, int depth) {
    int from = cursors.size();
    boolean map = field.kind() == ParquetField.Kind.MAP;
    Step member = map ? entry(field, out, depth) : field(field.children().get(0), out, depth + 1);
    ColumnCursor[] below = since(from);
    return () -> {
      if (map) {
        out.openObject();
      } else {
        out.openArray();
      }
      if (below[0].definition() > field.definition()) {
        do {
          member.write();
        } while (below[0].repetition() == field.repetition());
      } else {
        advance(below);
      }
      out.close();
    };
  }

  /** A key of any type becomes a name, by its text. */
  private Step entry(ParquetField map, JsonBuilder out, int depth) {
    JsonBuilder keys = new JsonBuilder(0);
    Step key = field(map.children().get(0), keys, depth + 1);
    Step value = field(map.children().get(1), out, depth + 1);
    return () -> {
      keys.begin();
      key.write();
      JsonValue name = keys.finish();
      out.name(name.bytes(), name.from, name.to);
      value.write();
    };
  }

  private ColumnCursor[] since(int from) {
    return cursors.subList(from, cursors.size()).toArray(ColumnCursor[]::new);
  }

  private static void advance(ColumnCursor[] columns) {
    for (ColumnCursor column : columns) {
      column.advance();
    }
  }
}
