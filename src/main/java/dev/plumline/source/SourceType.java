package dev.plumline.source;

import dev.plumline.jobfile.syntax.Option;
import dev.plumline.jobfile.syntax.Section;
import java.time.ZoneId;
import java.util.List;
import java.util.function.BiFunction;

/**
 * A kind of source, as the job file knows it.
 *
 * @param name the value of {@code source.type}
 * @param options the settings that only this kind has
 * @param reader reads them from {@code source}, given its {@code time-zone}
 */
public record SourceType(
    String name, List<Option<?>> options, BiFunction<Section, ZoneId, Connector> reader) {}
