package dev.plumline.value;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.List;

/**
 * How the source writes values, where that cannot be told from a value alone.
 *
 * @param zone for a time without a zone going into timestamptz, and the reverse
 * @param dateFormats further patterns, tried after the year-first spellings
 * @param databaseEncoding the target's encoding by PostgreSQL's name, which may lack some
 *     characters
 * @param databaseVersion the target's {@code server_version_num}, since later ones take more values
 */
public record ParseOptions(
    ZoneId zone,
    List<String> dateFormats,
    boolean decimalComma,
    String databaseEncoding,
    int databaseVersion)
    implements Serializable {}
