package dev.plumline.format.parquet;

import static dev.plumline.format.parquet.ParquetDamage.require;

import dev.plumline.message.BadRecordException;
import dev.plumline.message.Rejects;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.parquet.VersionParser;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.impl.ColumnReaderImpl;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.io.api.PrimitiveConverter;
import org.jspecify.annotations.Nullable;

/**
 * A place among the entries of one leaf column: its values, and the nulls and empty lists above.
 */
final class ColumnCursor {
  /** Values are asked for, and never pushed. */
  private static final PrimitiveConverter UNUSED = new PrimitiveConverter() {};

  /** A run of a few bytes can stand for billions of entries, which take minutes to pass over. */
  private static final int MOST_SKIPPED = 20_000_000;

  private static final String TOO_FEW = "has fewer values than its row group has rows";

  final ColumnDescriptor column;

  @SuppressWarnings("NullAway.Init")
  private ColumnReader reader;

  private long left;
  private long rowsBegun;

  ColumnCursor(ColumnDescriptor column) {
    this.column = column;
  }

  /** Turns to a row group. */
  void open(Supplier<PageReader> chunk, VersionParser.@Nullable ParsedVersion writer) {
    rowsBegun = 0;
    try {
      PageReader pages = chunk.get();
      left = pages.getTotalValueCount();
      reader = new ColumnReaderImpl(column, pages, UNUSED, writer);
    } catch (RuntimeException e) {
      throw blame(e);
    }
  }

  int definition() {
    return reader.getCurrentDefinitionLevel();
  }

  /** Zero at the start of a row, and after the last. */
  int repetition() {
    return reader.getCurrentRepetitionLevel();
  }

  void write(LeafValues.Leaf leaf) throws BadRecordException {
    try {
      require(left > 0, TOO_FEW);
      require(definition() == column.getMaxDefinitionLevel(), "lacks a value that it must have");
      leaf.write(reader);
    } catch (RuntimeException e) {
      throw blame(e);
    }
    advance();
  }

  void advance() {
    try {
      require(left-- > 0, TOO_FEW);
      if (repetition() == 0) {
        rowsBegun++;
      }
      reader.consume();
    } catch (RuntimeException e) {
      throw blame(e);
    }
  }

  /** Passes over what is left of a row, which is counted from 1 in its row group. */
  void skipRow(long row) {
    for (int skipped = 0; rowsBegun < row || repetition() > 0; skipped++) {
      if (skipped == MOST_SKIPPED) {
        throw blame(new ParquetDamage("has more than the limit of 20 million values in one row"));
      }
      if (left > 0 && definition() == column.getMaxDefinitionLevel()) {
        reader.skip();
      }
      advance();
    }
  }

  /** After the last row of a row group. */
  void requireEnd(long rows) {
    if (left != 0 || rowsBegun != rows) {
      throw blame(new ParquetDamage("has more values than its row group has rows"));
    }
  }

  private RuntimeException blame(RuntimeException failure) {
    if (failure instanceof UncheckedIOException) {
      return failure;
    }
    String name = Rejects.quoted(String.join(".", column.getPath()));
    return new ParquetDamage("has a column, " + name + ", that " + ParquetDamage.reasonOf(failure));
  }
}
