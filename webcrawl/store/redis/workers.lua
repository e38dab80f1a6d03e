-- On the control keys: the crawl's shared values, and its workers. No call's work grows with the
-- pages or with the fleet, so what a heartbeat tells of the peers is kept as running totals.

local WORKERS, RETIRING = prefix .. 'workers', prefix .. 'retiring'
local EXPIRIES, BUSY = prefix .. 'expiries', prefix .. 'busy'
-- The workers that have room for more hosts: when each last said so, and the hosts that it held.
local ROOMY, LOADS = prefix .. 'roomy', prefix .. 'loads'

local function wanted_key(worker) return prefix .. 'wanted:' .. worker end

local function drop_load(worker)
  local hosts = read('HGET', LOADS, worker)
  if hosts then
    write('HDEL', LOADS, worker)
    write('ZREM', ROOMY, worker)
    add_to(state, 'roomy_hosts', -hosts)
  end
end

-- The others, as protocol.py's `Peers`. ARGV[5] is the worker's record.
local function meet_peers(worker, args)
  write('HSET', WORKERS, worker, ARGV[5])
  write('ZADD', EXPIRIES, args.expires, worker)
  write('SREM', BUSY, worker)
  drop_load(worker)
  for _, name in ipairs(read('ZRANGEBYSCORE', ROOMY, '-inf', args.lively_since)) do
    drop_load(name)
  end
  flush()
  local expired = {}
  for _, name in ipairs(read('ZRANGEBYSCORE', EXPIRIES, '-inf', '(' .. args.now)) do
    if name ~= worker then expired[#expired + 1] = name end
  end
  local peers = {
    read('ZCARD', EXPIRIES) - 1, read('SCARD', BUSY), read('ZCARD', ROOMY),
    tonumber(read('HGET', state, 'roomy_hosts') or 0), expired,
  }
  if args.busy then write('SADD', BUSY, worker) end
  if not args.full then
    write('ZADD', ROOMY, args.at, worker)
    write('HSET', LOADS, worker, args.hosts)
    add_to(state, 'roomy_hosts', args.hosts)
  end
  return peers
end

function op.enlist(args)
  refuse_if_full()
  write('HSETNX', MEMBERS, args.worker, '0 0')
  meet_peers(args.worker, args)
end

function op.heartbeat(args)
  local known = read('HMGET', state, 'revision', 'clock_shift', 'latest_report')
  local latest = tonumber(known[3] or 0) > tonumber(args.at) and known[3] or args.at
  write('HSET', state, 'clock_reading', args.clock_reading, 'latest_report', latest)
  return {
    revision = known[1],
    clock_shift = known[2],
    latest_report = latest,
    peers = meet_peers(caller, args),
    wanted = read('SMEMBERS', wanted_key(caller)),
    journal = whole_hash(JOURNAL),
    time = read('TIME'),
  }
end

-- Of several workers that see the server's clock jump, the first decides.
function op.shift_clock(args)
  if tonumber(read('HGET', state, 'clock_shift') or 0) == tonumber(args.old) then
    write('HSET', state, 'clock_shift', args.new)
  end
  return { time = read('TIME'), clock_shift = read('HGET', state, 'clock_shift') }
end

function op.ask_for(args)
  for host, holder in pairs(args.holders) do
    if read('HEXISTS', MEMBERS, holder) == 1 then write('SADD', wanted_key(holder), host) end
  end
end

-- ARGV[5] lists hosts that the worker has released. It is seldom read, as few hosts are asked for.
function op.unwant(args)
  local key = wanted_key(args.worker)
  if read('EXISTS', key) == 1 then write_each('SREM', key, cjson.decode(ARGV[5])) end
end

-- The worker stays listed, as long expired, so that others finish what its retirer doesn't.
function op.fence(args)
  local record = read('HGET', WORKERS, args.worker)
  if record then
    local expires, report = string.match(record, '^(%S+) (.*)$')
    if args.if_expired_by and tonumber(expires) > args.if_expired_by then return false end
    set_field(WORKERS, args.worker, '0 ' .. report)
    set_score(EXPIRIES, args.worker, '0')
    set_field(RETIRING, args.worker, '')
    set_field(MEMBERS, args.worker, false)
  end
  return true
end

function op.forget(args)
  drop_load(args.worker)
  write('SREM', BUSY, args.worker)
  write('DEL', wanted_key(args.worker))
  set_score(EXPIRIES, args.worker, false)
  set_field(WORKERS, args.worker, false)
  set_field(RETIRING, args.worker, false)
end

function op.set_state(args)
  set_field(state, args.field, args.value)
end

function op.write_values(args)
  for name, value in pairs(args.values) do set_field(prefix .. 'values', name, value) end
  add_to(state, 'revision', 1)
end
