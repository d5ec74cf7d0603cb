-- Stores one node's report, handles its lease request, and returns the shared state.
local node_id, node_record, round_result = ARGV[1], ARGV[2], ARGV[4]
local is_maintenance_due = ARGV[3] == '1'
local override_id, override_kind, override_remaining = tonumber(ARGV[5]), ARGV[6], tonumber(ARGV[7])
local due_in, interval, lease_duration = tonumber(ARGV[8]), tonumber(ARGV[9]), tonumber(ARGV[10])
local last_lease_time, grace_period = tonumber(ARGV[11]), tonumber(ARGV[12])

local is_new_node = redis.call('HSET', nodes_key, node_id, now .. ' ' .. node_record)
if is_maintenance_due or is_new_node == 1 or not state.format then
  write_state({})
  renew_expiry()
  redis.call('PEXPIRE', nodes_key, 120000)
  local sample = redis.call('HRANDFIELD', nodes_key, 8, 'WITHVALUES')
  for i = 1, #sample, 2 do
    if compute_age(sample[i + 1]) > 6 * NODE_TIMEOUT_MS then
      redis.call('HDEL', nodes_key, sample[i])
    end
  end
end

-- A node with a newer override than the server's restores it after data loss. A reset is restored
-- only as the end of the previous override, or nodes that joined since would apply it.
if override_id > get_number('order_id') then
  local kind = override_kind == 'reset' and 'over' or override_kind
  write_override(override_id, kind, override_remaining)
end

-- If the server's clock was set back, a timed override must still end when its nodes expect.
if override_id == get_number('order_id') and override_remaining >= 0
    and now + override_remaining + 1000 < get_number('order_ends') then
  write_state({ order_ends = now + override_remaining })
end

if round_result ~= '' then
  write_state({ [round_result .. '_at'] = now })
end

-- If the server's clock was set back, timestamps in its future must not delay the next lease.
if math.max(get_number('lease_at'), get_number('passed_at'), get_number('failed_at')) > now then
  write_state({ lease_at = now, passed_at = 0, failed_at = 0 })
end
if last_lease_time > now then
  last_lease_time = 0
end

-- The lease goes to the requester that held it least recently, so a node that cannot reach the
-- dependency costs only one round. Only that node must sync when the lease ends, and no node waits
-- for the lease longer than its own interval.
local lease_wait = -1
local free_at = math.max(now, get_number('lease_at') + math.min(get_number('lease_for'), interval))
if due_in >= 0 and now + due_in <= free_at then
  local is_next_absent = math.abs(get_number('next_at') - free_at) > grace_period
  if is_next_absent or state.next == node_id or last_lease_time < get_number('next_rank') then
    lease_wait = free_at - now
    if lease_wait == 0 then
      write_state({ lease = node_id, lease_at = now, lease_for = lease_duration, next = '', next_at = 0 })
    else
      write_state({ next = node_id, next_at = free_at, next_rank = last_lease_time })
    end
  end
elseif state.next == node_id then
  write_state({ next = '', next_at = 0 })
end

return { now, is_new_node, lease_wait, get_number('lease_at'), get_number('lease_for'),
  get_number('passed_at'), get_number('failed_at'), get_override() }
