/**
 * A bridge's channels that have readings, for a `Picker`.
 * @param {Bridge} bridge
 */
export const channelOptions = (bridge) =>
  bridge.channels.filter((channel) => channel.end).map(({ name, unit }) => ({ value: name, about: unit }));

/** @param {Bridge} bridge */
export const channelNames = (bridge) => channelOptions(bridge).map(({ value }) => value);
