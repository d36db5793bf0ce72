package dev.lockstep.kafka.internal;

import dev.lockstep.table.TableName;
import java.util.ArrayList;
import java.util.List;

/** The topic of a selected table, as it is being read. */
final class Feed {
  final TopicDecoder decoder;
  final List<Partition> partitions = new ArrayList<>();

  private final Position.Topic start;

  Feed(Position.Topic start, Debezium debezium) {
    this.start = start;
    decoder = new TopicDecoder(debezium);
  }

  Position.Topic position() {
    return new Position.Topic(
        start.id(),
        start.table(),
        start.foundAt(),
        start.wholeSince(),
        partitions.stream().map(Partition::offsets).toList());
  }

  String id() {
    return start.id();
  }

  TableName table() {
    return TableName.parse(start.table());
  }

  /** Where a partition begins. One that was added later is read from its start. */
  Position.Offsets startOf(int partition) {
    return partition < start.partitions().size()
        ? start.partitions().get(partition)
        : new Position.Offsets(0, 0);
  }

  /** Whether the pipeline began with its very first records. */
  boolean isWhole() {
    return start.wholeSince() == 0;
  }

  /** Whether it has all rows of the snapshot that begins, as far as can be seen, with this one. */
  boolean hasAllFrom(Event first) {
    long sent = first.slot().sent();
    return isWhole()
        || sent > start.foundAt()
        || (sent > start.wholeSince() && first.origin().marker() != Event.Marker.NONE);
  }

  /** How many records it has that have not been passed on. */
  long backlog() {
    return partitions.stream()
        .mapToLong(partition -> Math.max(0, partition.end() - partition.offsets().next()))
        .sum();
  }
}
