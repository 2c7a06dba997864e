package dev.plumline.decode;

import static java.util.Objects.requireNonNull;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.avro.PlainAvro;
import dev.plumline.format.canal.CanalJson;
import dev.plumline.format.csv.CsvRows;
import dev.plumline.format.debezium.DebeziumAvro;
import dev.plumline.format.debezium.DebeziumFlatJson;
import dev.plumline.format.debezium.DebeziumJson;
import dev.plumline.format.json.PlainJson;
import dev.plumline.format.maxwell.MaxwellJson;
import dev.plumline.format.ogg.OggJson;
import dev.plumline.format.parquet.ParquetRows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The formats that a job can read. */
public final class Formats {
  private static final List<SourceFormat> ALL =
      List.of(
          PlainJson.FORMAT,
          CsvRows.FORMAT,
          DebeziumJson.FORMAT,
          DebeziumFlatJson.FORMAT,
          CanalJson.FORMAT,
          MaxwellJson.FORMAT,
          OggJson.FORMAT,
          PlainAvro.FORMAT,
          ParquetRows.FORMAT,
          DebeziumAvro.FORMAT);

  private Formats() {}

  /** By their words in the job file. */
  public static Map<String, SourceFormat> byName() {
    Map<String, SourceFormat> formats = new LinkedHashMap<>();
    ALL.forEach(format -> formats.put(format.name(), format));
    return formats;
  }

  public static SourceFormat of(SourceSpec source) {
    return requireNonNull(byName().get(source.format()));
  }
}
