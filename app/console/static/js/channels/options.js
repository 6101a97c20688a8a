/**
 * A bridge's channels that have readings, for a `Picker`.
 * @param {Bridge} bridge
 */
export const channelOptions = (bridge) =>
  bridge.channels.filter((channel) => channel.count).map(({ name, unit }) => ({ value: name, about: unit }));

/**
 * The same for a `SelectField`.
 * @type {(bridge: Bridge) => [string, string][]}
 */
export const channelPairs = (bridge) => channelOptions(bridge).map(({ value }) => [value, value]);
