package dev.plumline.format.avro;

import dev.plumline.message.BadRecordException;
import java.io.IOException;

/** Reads one value of one schema, and writes it as JSON. */
interface ValueReader {
  void read(AvroInput in) throws IOException, BadRecordException;
}
