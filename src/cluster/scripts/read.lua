-- Returns the override and, for each live node, its record's age, its remaining lease and its record.
local nodes, records = {}, redis.call('HGETALL', nodes_key)
local lease_remaining = math.max(0, get_number('lease_at') + get_number('lease_for') - now)
for i = 1, #records, 2 do
  local age = compute_age(records[i + 1])
  if age <= NODE_TIMEOUT_MS then
    nodes[#nodes + 1] = { age, records[i] == state.lease and lease_remaining or 0, records[i + 1] }
  end
end
return { get_override(), nodes }
